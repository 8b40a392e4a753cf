// Built with workers.go: the native library, called from a goroutine.
package main

// #include <stdlib.h>
// int planted_bugs(void);
import "C"
import (
	"fmt"
	"strings"
	"unsafe"
)

func init() {
	// GoString looks for the end a vector at a time.
	for length := 0; length < 70; length++ {
		text := C.CString(strings.Repeat("x", length))
		fmt.Print(len(C.GoString(text)), " ")
		C.free(unsafe.Pointer(text))
	}
	fmt.Println(C.planted_bugs())
}
