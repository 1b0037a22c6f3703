export default function Page() {
  return <div lang="ja"><h1>種の保存</h1><p>春になると、庭の梅が最初に咲きます。種は乾いた封筒に入れて、涼しい場所で保管してください。来年も同じ花を楽しめます。</p></div>;
}
