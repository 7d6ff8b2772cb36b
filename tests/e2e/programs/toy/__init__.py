"""A project for the tests of `kgen capture`."""
