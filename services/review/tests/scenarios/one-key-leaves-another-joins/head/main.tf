resource "random_password" "a" {
  for_each = toset(["alice", "carol"])
  length   = 8
}
