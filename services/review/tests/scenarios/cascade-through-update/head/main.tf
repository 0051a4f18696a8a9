resource "terraform_data" "release" {
  input = "1.5.0"
}

resource "terraform_data" "image" {
  input = "shop:${terraform_data.release.input}"
}

resource "null_resource" "rollout" {
  triggers = { image = terraform_data.image.input }
}
