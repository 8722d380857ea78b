package collectives

import (
	"encoding/binary"
	"math"
)

// Type is the type of an element. The numbers are those of ncclDataType_t.
type Type int

// The types that NCCL has had since 2.10.
const (
	Int8 Type = iota
	Uint8
	Int32
	Uint32
	Int64
	Uint64
	Half
	Float
	Double
	BFloat16
)

var typeNames = []string{"int8", "uint8", "int32", "uint32", "int64", "uint64", "half", "float", "double", "bfloat16"}

func (t Type) String() string { return typeNames[t] }

// Bytes is the size of one element.
func (t Type) Bytes() int { return [...]int{1, 1, 4, 4, 8, 8, 2, 4, 8, 2}[t] }

// exactUpTo bounds the whole numbers that the type adds without rounding or overflow.
func (t Type) exactUpTo() int {
	switch t {
	case Int8, Uint8:
		return math.MaxInt8
	case BFloat16:
		return 1 << 8
	case Half:
		return 1 << 11
	}
	return 1 << 24
}

// appendWhole encodes a whole number from 0 to exactUpTo.
func (t Type) appendWhole(data []byte, number int) []byte {
	single := math.Float32bits(float32(number))
	switch t {
	case Int8, Uint8:
		return append(data, byte(number))
	case Int32, Uint32:
		return binary.NativeEndian.AppendUint32(data, uint32(number))
	case Int64, Uint64:
		return binary.NativeEndian.AppendUint64(data, uint64(number))
	case Float:
		return binary.NativeEndian.AppendUint32(data, single)
	case Double:
		return binary.NativeEndian.AppendUint64(data, math.Float64bits(float64(number)))
	case BFloat16:
		return binary.NativeEndian.AppendUint16(data, uint16(single>>16))
	}
	if number != 0 {
		single -= (127 - 15) << 23 // from the exponent bias of a float to that of a half
	}
	return binary.NativeEndian.AppendUint16(data, uint16(single>>13))
}
