package linalg

import "gonum.org/v1/gonum/mat"

// Component is rows and columns of a matrix that share no non-zero entry with
// the others.
type Component struct{ Rows, Columns []int }

// Components splits m into its independent blocks, in the order of their first
// rows. Columns of zeros belong to none.
func Components(m mat.Matrix) []Component {
	rows, columns := m.Dims()
	rowTaken, columnTaken := make([]bool, rows), make([]bool, columns)
	var components []Component
	for first := range rows {
		if rowTaken[first] {
			continue
		}
		rowTaken[first] = true
		c := Component{Rows: []int{first}}
		for next := 0; next < len(c.Rows); next++ {
			for j := range columns {
				if columnTaken[j] || m.At(c.Rows[next], j) == 0 {
					continue
				}
				columnTaken[j] = true
				c.Columns = append(c.Columns, j)
				for i := range rows {
					if !rowTaken[i] && m.At(i, j) != 0 {
						rowTaken[i] = true
						c.Rows = append(c.Rows, i)
					}
				}
			}
		}
		components = append(components, c)
	}
	return components
}

// Pick returns the entries of m in the given rows and columns, as a new matrix.
func Pick(m mat.Matrix, rows, columns []int) *mat.Dense {
	picked := mat.NewDense(len(rows), len(columns), nil)
	picked.Apply(func(i, j int, _ float64) float64 { return m.At(rows[i], columns[j]) }, picked)
	return picked
}

// MarkNonzero sets links to 1 wherever m, placed at (row, column), is not zero.
func MarkNonzero(links *mat.Dense, row, column int, m mat.Matrix) {
	rows, columns := m.Dims()
	for i := range rows {
		for j := range columns {
			if m.At(i, j) != 0 {
				links.Set(row+i, column+j, 1)
			}
		}
	}
}

// PartitionIndices takes indices into three vectors that are joined end to end, of which the first two have
// firstLength and secondLength entries. It returns the indices within each vector.
func PartitionIndices(indices []int, firstLength, secondLength int) (first, second, third []int) {
	for _, i := range indices {
		switch {
		case i < firstLength:
			first = append(first, i)
		case i < firstLength+secondLength:
			second = append(second, i-firstLength)
		default:
			third = append(third, i-firstLength-secondLength)
		}
	}
	return first, second, third
}
