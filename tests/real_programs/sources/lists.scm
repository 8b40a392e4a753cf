;; Guile's JIT, Boehm's collector, big numbers, continuations and threads.
(use-modules (ice-9 threads) (srfi srfi-1))

(define (primes limit)
  (fold (lambda (n found) (if (any (lambda (p) (zero? (remainder n p))) found) found (append found (list n))))
        '() (iota (- limit 2) 2)))
(define (first-over limit numbers)
  (call/cc (lambda (return) (for-each (lambda (n) (when (> n limit) (return n))) numbers))))

(define other (call-with-new-thread (lambda () (string-length (number->string (apply * (primes 1500)))))))
(write (list (first-over 1000 (primes 2000)) (join-thread other)))
(gc)
(write (length (sort (map number->string (iota 20000)) string<?)))
(newline)
