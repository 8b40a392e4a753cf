int sum(int count) { return count == 0 ? 0 : count + sum(count - 1); }
