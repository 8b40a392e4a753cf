// Goroutines with growing stacks, garbage, preemption by signal, and a fault that becomes a panic.
package main

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"
)

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func (t *tree) size() int {
	if t == nil {
		return 0
	}
	return 1 + t.left.size() + t.right.size()
}

func descend(n int) int {
	if n == 0 {
		return 0
	}
	return descend(n-1) + n
}

func main() {
	var stop atomic.Bool
	go func() {
		for !stop.Load() {
		}
	}()
	runtime.GC()
	time.Sleep(time.Millisecond)
	stop.Store(true)

	results := make(chan int)
	for i := 0; i < 50; i++ {
		go func(i int) { results <- grow(12).size() + descend(200*i) }(i)
	}
	total := 0
	for i := 0; i < 50; i++ {
		total += <-results
	}
	fmt.Printf("%d %x\n", total, sha256.Sum256(make([]byte, 1<<16)))
	defer func() { fmt.Println(recover()) }()
	fmt.Println(grow(0).left)
}
