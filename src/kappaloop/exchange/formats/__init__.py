"""The files that people already have: tables of any layout, and other tools' exports.

`files.read_files` gives their content in one neutral form, and `pairing.pair` gives one
dimension's gold and verdicts as arrays.
"""
