"""Rules that turn a paper's lines into questions, without a model. Start with `parser.parse`.

lines -> `pieces` -> `numbering` -> `blocks` -> `keys`, `points` -> `checks`
"""
