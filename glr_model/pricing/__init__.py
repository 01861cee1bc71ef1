"""From a house's inputs to its estimate, range, warnings, reasons and comparables."""
