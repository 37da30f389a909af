gains: {p: 1.5, d: 2}
rows: [10, 20]
