"""The figures. Each function describes one as a Chart, or gives None for want of data."""
