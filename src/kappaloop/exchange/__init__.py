"""`init`, `demo`, `agree`, `import` and `export`, and other tools' formats."""
