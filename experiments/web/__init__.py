"""The workbench: runs, the analyser and the duels, as one local site."""
