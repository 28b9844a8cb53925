"""A run as sentences and tables, which the terminal, the report and the workbench share."""
