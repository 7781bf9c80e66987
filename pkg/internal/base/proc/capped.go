package proc

// Capped is an io.Writer that keeps the first Limit bytes.
type Capped struct {
	Limit int
	Bytes []byte
	Full  func() // if set, called when more arrives
}

func (c *Capped) Write(p []byte) (int, error) {
	n := min(len(p), c.Limit-len(c.Bytes))
	c.Bytes = append(c.Bytes, p[:n]...)
	if n < len(p) && c.Full != nil {
		c.Full()
	}
	return len(p), nil
}
