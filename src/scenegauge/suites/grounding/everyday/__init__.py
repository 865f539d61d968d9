"""Generated statements in the forms that people use. They are tasks that `build` makes on request."""
