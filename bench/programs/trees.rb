# Builds, walks and drops many small trees.
Node = Struct.new(:left, :right)

def grow(depth) = depth.zero? ? Node.new : Node.new(grow(depth - 1), grow(depth - 1))
def size(node) = node.left ? 1 + size(node.left) + size(node.right) : 1

puts (1..Integer(ARGV[0])).sum { |round| size(grow(8 + round % 5)) + round.to_s.reverse.to_i }
