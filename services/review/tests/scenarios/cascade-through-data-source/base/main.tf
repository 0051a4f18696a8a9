resource "random_pet" "release" {
  length = 2
}

data "null_data_source" "labels" {
  inputs = { release = random_pet.release.id }
}

resource "local_file" "banner" {
  filename = "banner.txt"
  content  = data.null_data_source.labels.outputs["release"]
}
