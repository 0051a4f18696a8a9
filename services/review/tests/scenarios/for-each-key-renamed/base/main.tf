resource "local_file" "site" {
  for_each = { prod = "shop.example.test", test = "try.example.test" }
  filename = "${each.value}.conf"
  content  = "server_name ${each.value};"
}
