resource "null_resource" "seed" {
  provisioner "local-exec" {
    command = "echo seeding"
  }
}
