"""CSV, JSON and XLSX, in and out. Nothing here knows of judges."""
