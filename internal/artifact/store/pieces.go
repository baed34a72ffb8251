package store

import (
	"crypto/sha256"
	"errors"
	"io"
)

const pieceSize = 256 << 10

// pieces describes content as it was when it was verified. With that, no byte that was changed later is handed on.
type pieces struct {
	sums [][sha256.Size]byte
	size int64
}

func sumPieces(content io.Reader) (*pieces, error) {
	p, buffer := new(pieces), make([]byte, pieceSize)
	for {
		n, err := io.ReadFull(content, buffer)
		if n > 0 {
			p.sums, p.size = append(p.sums, sha256.Sum256(buffer[:n])), p.size+int64(n)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return p, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// guard returns content that ends with the error changed at the first piece that differs.
func (p *pieces) guard(content io.ReadCloser, changed error) io.ReadCloser {
	return &guarded{ReadCloser: content, left: *p, changed: changed}
}

type guarded struct {
	io.ReadCloser
	left          pieces
	changed       error
	buffer, ready []byte
}

func (g *guarded) Read(p []byte) (int, error) {
	if len(g.ready) == 0 {
		if g.left.size == 0 {
			return 0, io.EOF
		}
		if g.buffer == nil {
			g.buffer = make([]byte, min(pieceSize, g.left.size))
		}
		piece := g.buffer[:min(pieceSize, g.left.size)]
		if _, err := io.ReadFull(g.ReadCloser, piece); err != nil || sha256.Sum256(piece) != g.left.sums[0] {
			return 0, g.changed
		}
		g.ready, g.left = piece, pieces{g.left.sums[1:], g.left.size - int64(len(piece))}
	}
	n := copy(p, g.ready)
	g.ready = g.ready[n:]
	return n, nil
}
