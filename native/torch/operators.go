package torch

// #include <stdlib.h>
// #include "calls.h"
import "C"

import "unsafe"

// Operation names one of the shim's operators, and the size of its operands.
type Operation struct {
	Name string
	Type Type
	Side int // operands have about Side × Side elements
}

func (o Operation) withC(call func(C.gh_operation) C.gh_status) C.gh_status {
	name := C.CString(o.Name)
	defer C.free(unsafe.Pointer(name))
	return call(C.gh_operation{name: name, _type: cTypes[o.Type], side: C.int64_t(o.Side)})
}

// Operator is an Operation with its operands on the device.
type Operator struct {
	FLOPs, Bytes float64 // the work of one call
	engine       Engine
	handle       *C.gh_operator
}

// NewOperator returns an Operator, which has to be closed.
func (e Engine) NewOperator(o Operation) (Operator, error) {
	var handle *C.gh_operator
	var work C.gh_work
	err := e.check(o.withC(func(operation C.gh_operation) C.gh_status {
		return C.new_operator(e.api, operation, &handle, &work) //nolint:gocritic // in the code that cgo generates
	}))
	return Operator{float64(work.flops), float64(work.bytes), e, handle}, err
}

// Time returns the mean seconds of this many calls, made back to back.
func (o Operator) Time(calls int) (float64, error) {
	var seconds C.double
	err := o.engine.check(C.time_operator(o.engine.api, o.handle, C.int64_t(calls), &seconds))
	return float64(seconds), err
}

// Close frees the operands.
func (o Operator) Close() { C.free_operator(o.engine.api, o.handle) }

// OperatorError says how far an operation's result on the device is from that
// in float64 on the CPU, relative to its size.
func (e Engine) OperatorError(o Operation) (float64, error) {
	var difference C.double
	err := e.check(o.withC(func(operation C.gh_operation) C.gh_status { return C.operator_error(e.api, operation, &difference) }))
	return float64(difference), err
}
