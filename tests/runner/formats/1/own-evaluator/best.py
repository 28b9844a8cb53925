def evaluate(rows, width, landing_height, lines, eroded_cells, weights):
    holes = covered = 0
    for row in rows:
        covered |= row
        for x in range(width):
            holes += ((covered & ~row) >> x) & 1
    return weights[0] * landing_height + weights[1] * holes
