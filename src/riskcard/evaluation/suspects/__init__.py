"""What a table's values, never its headers, give cause to doubt. `workflows.challenges` tests each doubt."""
