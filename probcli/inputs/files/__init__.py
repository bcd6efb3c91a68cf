"""From a file to the numbers and labels that a command asked for, in four stages.

    bytes/     a path or a pipe, unpacked, as UTF-8
    layout/    from its first lines: the delimiter, the header, and what each column holds
    cells/     the rows of data, with every other line counted in a note or refused
    engines/   the chosen cells as samples and counts: exactly if they are few, streamed if they are many

A stage imports only those before it. All share `table` (columns, rows and notes) and `grammar` (what a cell may hold).
"""
