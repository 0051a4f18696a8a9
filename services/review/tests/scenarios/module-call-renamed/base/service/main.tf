variable "name" {}

resource "random_pet" "id" {
  prefix = var.name
}

resource "local_file" "unit" {
  filename = "${var.name}.service"
  content  = "Description=${random_pet.id.id}"
}
