"""A module for each library that trains or scores models. See adapters.md in kgen's docs."""
