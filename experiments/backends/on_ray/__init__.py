"""Everything that touches Ray. Only a relay imports it, unless the program has done so itself."""
