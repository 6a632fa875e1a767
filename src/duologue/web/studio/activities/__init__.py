"""What raters are asked to do."""
