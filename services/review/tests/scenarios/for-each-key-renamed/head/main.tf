resource "local_file" "site" {
  for_each = { live = "shop.example.test", test = "try.example.test" }
  filename = "${each.value}.conf"
  content  = "server_name ${each.value};"
}
