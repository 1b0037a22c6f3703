export default function Page() {
  return <><h1>Welcome</h1><p>The seed library lends vegetable seeds in spring and takes fresh ones back in autumn. Anyone with a garden, a balcony or a window box may borrow.</p></>;
}
