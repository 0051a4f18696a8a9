resource "local_file" "page" {
  for_each = toset(["a", "b", "c", "d", "e", "f"])
  filename = "${each.key}.txt"
  content  = each.key
}
