"""Documents as they are: PDF, Word, HTML and e-mail. A document's text is what is extracted from its file.

A module here turns bytes into a document with `document_of(data, place, source)`, so that it serves a file
and an e-mail's attachment alike.
"""
