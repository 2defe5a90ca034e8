"""The web page and the HTTP interface: parse, call, answer."""
