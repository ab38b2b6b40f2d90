"""Words: tokens, folding, stems and languages."""
