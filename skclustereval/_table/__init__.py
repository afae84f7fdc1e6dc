"""From a raw table to numbers."""
