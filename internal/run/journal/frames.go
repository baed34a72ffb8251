package journal

import (
	"bufio"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// The records are written in frames, each with one system call: a length, and then the encrypted records.
// A frame's offset is authenticated with it, so none can be moved or left out but at the end.

const lengthSize = 8

var (
	errWrongKey = errors.New("the key does not fit")
	errDamaged  = errors.New("it is damaged")
)

type frames struct {
	file   *os.File
	cipher cipher.AEAD
	offset int64
	sealed []byte
}

func (f *frames) position() []byte { return binary.LittleEndian.AppendUint64(nil, uint64(f.offset)) }

func (f *frames) write(records []byte) error {
	f.sealed = binary.LittleEndian.AppendUint64(f.sealed[:0], uint64(len(records)+f.cipher.Overhead()))
	f.sealed = f.cipher.Seal(f.sealed, nil, records, f.position())
	n, err := f.file.WriteAt(f.sealed, f.offset)
	if f.offset += int64(n); cap(f.sealed) > 2*flushSize {
		f.sealed = nil
	}
	return err
}

// read passes over a last frame that is incomplete, as a kill leaves it, and puts the offset before that.
func (f *frames) read(use func(records []byte) error) error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	in := bufio.NewReader(io.NewSectionReader(f.file, 0, info.Size()))
	for rest := info.Size(); rest >= lengthSize; rest = info.Size() - f.offset {
		var length uint64
		if err := binary.Read(in, binary.LittleEndian, &length); err != nil {
			return err
		}
		if length > uint64(rest-lengthSize) {
			break
		}
		sealed := make([]byte, length)
		if _, err := io.ReadFull(in, sealed); err != nil {
			return err
		}
		records, err := f.cipher.Open(sealed[:0], nil, sealed, f.position())
		switch {
		case err != nil && f.offset == 0:
			return errWrongKey
		case err != nil:
			return errDamaged
		}
		if err := use(records); err != nil {
			return err
		}
		f.offset += lengthSize + int64(length)
	}
	return nil
}
