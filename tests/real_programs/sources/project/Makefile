VPATH = $(dir $(MAKEFILE_LIST))
.SILENT:

check: sum
	./sum && cksum sum.o

sum: main.o sum.o
