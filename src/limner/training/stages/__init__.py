"""What a recipe can ask for, one kind of stage a module."""
