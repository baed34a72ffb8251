package store

import (
	"crypto/sha256"
	"hash"
	"io"
)

const pieceSize = 256 << 10

// pieces describes content as it was when it was verified. With that, no byte that was changed later is handed on.
type pieces struct {
	// sums has the digest of the content up to the end of each piece, so that one pass gives them all.
	sums [][sha256.Size]byte
	size int64
}

// sumPieces writes content of a known size to sum.
func sumPieces(content io.Reader, size int64, sum hash.Hash) (*pieces, error) {
	p, buffer := &pieces{size: size}, make([]byte, min(pieceSize, size))
	for ; size > 0; size -= pieceSize {
		piece := buffer[:min(pieceSize, size)]
		if _, err := io.ReadFull(content, piece); err != nil {
			return nil, err
		}
		sum.Write(piece)
		p.sums = append(p.sums, [sha256.Size]byte(sum.Sum(nil)))
	}
	return p, nil
}

// guard returns content that ends with the error changed at the first piece that differs.
func (p *pieces) guard(content io.ReadCloser, changed error) io.ReadCloser {
	return &guarded{ReadCloser: content, left: *p, sum: sha256.New(), changed: changed}
}

type guarded struct {
	io.ReadCloser
	left          pieces
	sum           hash.Hash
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
		_, err := io.ReadFull(g.ReadCloser, piece)
		if g.sum.Write(piece); err != nil || [sha256.Size]byte(g.sum.Sum(nil)) != g.left.sums[0] {
			return 0, g.changed
		}
		g.ready, g.left = piece, pieces{g.left.sums[1:], g.left.size - int64(len(piece))}
	}
	n := copy(p, g.ready)
	g.ready = g.ready[n:]
	return n, nil
}
