resource "terraform_data" "a" {
  count            = length(["a", "b", "c"])
  triggers_replace = [["a", "b", "c"][count.index]]
}
resource "terraform_data" "z" {
  count            = length(["a", "b", "c"])
  triggers_replace = ["fixed", ["a", "b", "c"][count.index]]
}
