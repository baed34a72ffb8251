package py

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/value"
)

// inOrder turns big-endian bytes into the given order, or back.
func inOrder(data []byte, order string) error {
	if order == "little" {
		slices.Reverse(data)
	} else if order != "big" {
		return errors.New("byteorder must be either 'little' or 'big'")
	}
	return nil
}

// byteValues is the number of integers that so many bytes can tell apart.
func byteValues(length int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*length)) }

func intToBytes(v value.Value, args Args) (value.Value, error) {
	length, order, signed := 1, "big", false
	if err := args.Bind("length?", &length, "byteorder?", &order, "signed?", &signed); err != nil {
		return nil, err
	}
	n, _ := AsBig(v)
	negative := n.Sign() < 0
	switch {
	case length < 0 || length > MaxText:
		return nil, fmt.Errorf("length must be between 0 and %d", MaxText)
	case negative && !signed:
		return nil, errors.New("can't convert negative int to unsigned")
	case negative:
		n = new(big.Int).Add(n, byteValues(length))
	}
	if n.Sign() < 0 || n.BitLen() > 8*length || signed && length > 0 && (n.BitLen() == 8*length) != negative {
		return nil, errors.New("int too big to convert")
	}
	data := n.FillBytes(make([]byte, length))
	err := inOrder(data, order)
	return newBytes(string(data)), err
}

func intFromBytes(_ value.Value, args Args) (value.Value, error) {
	var items *value.List
	order, signed := "big", false
	if err := args.Bind("bytes", &items, "byteorder?", &order, "signed?", &signed); err != nil {
		return nil, err
	}
	if items.Len() > MaxIntBits/8 {
		return nil, errIntTooLarge
	}
	data := make([]byte, items.Len())
	for i, item := range items.Items() {
		n, ok := smallInt(item)
		if !ok || n < 0 || n > 255 {
			return nil, errByteRange
		}
		data[i] = byte(n)
	}
	if err := inOrder(data, order); err != nil {
		return nil, err
	}
	n := new(big.Int).SetBytes(data)
	if signed && len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, byteValues(len(data)))
	}
	return value.Integer(n), nil
}

func floatHex(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return value.Repr(value.Float(f))
	}
	digits := 13
	if f == 0 {
		digits = 1
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'x', digits, 64), "p")
	power, _ := strconv.Atoi(exponent)
	return fmt.Sprintf("%sp%+d", mantissa, power)
}

func floatFromHex(_ value.Value, args Args) (value.Value, error) {
	var text string
	if err := bindText(args, 1, "string", &text); err != nil {
		return nil, err
	}
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimLeft(text, "+-")
	if !strings.Contains(digits, "n") {
		// It is neither inf nor nan, and Go needs the prefix and the exponent that Python can do without.
		if text = text[:len(text)-len(digits)] + "0x" + strings.TrimPrefix(digits, "0x"); !strings.Contains(text, "p") {
			text += "p0"
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errors.New("invalid hexadecimal floating-point string")
	}
	return value.Float(f), nil
}
