"""One report, written for a terminal, a browser, a CI server or a spreadsheet."""
