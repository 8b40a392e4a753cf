# Garbage beside threads and fibers, whose stacks the collector scans; a stack overflow, which is a handled fault.
require "digest"
require "json"
require ARGV[0]

def grow(depth) = depth.zero? ? nil : [grow(depth - 1), grow(depth - 1), "leaf #{depth}"]
def endless(n) = [n].each { endless(n + 1) }

numbers = Enumerator.new { |out| 20.times { |i| out << grow(6).flatten.size + i } }
workers = 2.times.map { |i| Thread.new { 20.times.sum { JSON.generate(grow(7 + i)).size } } }
puts 20.times.sum { |i| GC.start if (i % 8).zero?; numbers.next }
puts workers.map(&:value)
GC.compact
puts Digest::SHA256.hexdigest((1..3000).map { |i| (i**9).to_s(36).sub(/[a-f]+/, &:upcase) }.sort.join)
begin
  Thread.new { Thread.current.report_on_exception = false; endless(0) }.join
rescue SystemStackError
  puts "overflow"
end
puts planted_bugs
GC.start
