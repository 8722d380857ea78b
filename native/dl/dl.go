// Package dl opens shared libraries at run time. They stay open for the life
// of the process, since few engines survive being unloaded.
package dl

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"
)

// Libraries are open libraries, in which symbols can be looked up.
type Libraries []unsafe.Pointer

// Open loads libraries in order. Each can use the symbols of those before it,
// as can the plug-ins that MPI and PyTorch load for themselves.
func Open(paths ...string) (Libraries, error) {
	// dlerror reports on the calling thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var libraries Libraries
	for _, path := range paths {
		name := C.CString(path)
		handle := C.dlopen(name, C.RTLD_LAZY|C.RTLD_GLOBAL)
		C.free(unsafe.Pointer(name))
		if handle == nil {
			return nil, errors.New("load a library: " + C.GoString(C.dlerror()))
		}
		libraries = append(libraries, handle)
	}
	return libraries, nil
}

// Symbol returns the address of a function or variable.
func (l Libraries) Symbol(symbol string) (unsafe.Pointer, error) {
	name := C.CString(symbol)
	defer C.free(unsafe.Pointer(name))
	for _, handle := range l {
		if address := C.dlsym(handle, name); address != nil {
			return address, nil
		}
	}
	return nil, fmt.Errorf("the loaded libraries lack %s: install a newer version", symbol)
}
