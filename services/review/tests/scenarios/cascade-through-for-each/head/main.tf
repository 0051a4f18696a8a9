resource "random_id" "node" {
  for_each    = { blue = 4, green = 6 }
  byte_length = each.value
}

resource "null_resource" "record" {
  for_each = random_id.node
  triggers = { target = each.value.hex }
}
