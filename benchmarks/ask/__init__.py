"""`sempar ask` against a replay of other systems' samples: its accuracy, its built-in figures, its time."""
