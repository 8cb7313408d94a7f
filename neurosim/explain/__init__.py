"""Worked solutions, marking and training tables, all made from recorded steps.

The way from a step to a printed line:

1. `solution.solve` chooses the symbols and the sheet.
2. `outline` asks for each neuron's and each weight's lines, in the textbook's order.
3. `working` and `updating` make those lines, from `quantities` and from the engines' formulas,
   which `writer` turns into `terms`.
4. Each line is entered on one of the `sheets`, which decides its numbers and their `digits`.
5. `document` prints the `sections` as text, Markdown, LaTeX or HTML.

`marking` goes the same way, on a sheet that is `following` a student's answers.
"""
