resource "terraform_data" "a" {
  count            = length(["a", "c"])
  triggers_replace = [["a", "c"][count.index]]
}
resource "terraform_data" "z" {
  count            = length(["a", "c"])
  triggers_replace = ["fixed", ["a", "c"][count.index]]
}
