// Built with workers.go: the native library, called from a goroutine.
package main

// int planted_bugs(void);
import "C"
import "fmt"

func init() { fmt.Println(C.planted_bugs()) }
